import { writeFileSync } from 'node:fs';
import { folder, render } from './generated.mjs';

for (const [name, content] of Object.entries(render())) writeFileSync(new URL(name, folder), content);
