import { KNOWN_BUGS } from '../../known/bugs.js';
import { bugsOfVersion } from '../../known/known-bug.js';
import type { SubjectOptions } from '../options.js';
import { type Subject, UNCHECKED } from '../subject.js';
import { findInstallation } from './installation.js';
import { PostgresTarget } from './target.js';

export function open({ pgBin, timeout }: SubjectOptions): Subject {
  const installation = findInstallation(pgBin);
  return {
    name: 'postgres',
    target: new PostgresTarget(installation, timeout),
    serverVersion: installation.version,
    flags: pgBin === undefined ? [] : ['--pg-bin', pgBin],
    knownBugs: bugsOfVersion(KNOWN_BUGS, installation.version),
    profile: { limits: 'postgres', release: installation.release },
    unchecked: [UNCHECKED.powerLoss, UNCHECKED.midStatement],
    knowsLanguage: false,
  };
}
