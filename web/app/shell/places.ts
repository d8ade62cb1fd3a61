import { Archive, ChartColumn, History, Smartphone, Trees } from 'lucide-react';

export const PLACES = [
  { href: '/', label: 'Fleet', icon: Trees },
  { href: '/history', label: 'History', icon: History },
  { href: '/usage', label: 'Usage', icon: ChartColumn },
  { href: '/saved', label: 'Saved', icon: Archive },
  { href: '/devices', label: 'Devices', icon: Smartphone },
];
