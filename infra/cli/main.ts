#!/usr/bin/env node
import { hasNodeFlags, relaunch } from './relaunch.ts';

if (hasNodeFlags()) await import('./program.ts');
else relaunch();
