// The published JSON Schema, as ajv reads it.
import { createRequire } from 'node:module';
import Ajv from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';

export const openapi = createRequire(import.meta.url)('@grove/contracts/openapi.json');
export const { schemas } = openapi.components;

export const resolved = (schema) => (schema.$ref ? schemas[schema.$ref.split('/').at(-1)] : schema);

const ajv = addFormats(new Ajv({ strictTypes: false, keywords: ['components'] }));
ajv.addSchema({ components: { schemas } }, 'wire');

export const ajvValidator = (type) => ajv.getSchema(`wire#/components/schemas/${type}`);
