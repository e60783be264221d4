/** Turns `--target` into a subject. Each target's code loads only if it is chosen. */
import type { LoadListener } from '../../impl/load/report.js';
import { InputError } from '../../traces/errors.js';
import { STRATEGIES, type Strategy } from '../../traces/language/settings.js';
import { KNOWN_BUGS } from '../known/bugs.js';
import { bugsOfVersion } from '../known/known-bug.js';
import { Probe } from './probe.js';
import type { Subject } from './subject.js';

export interface SubjectOptions {
  /** Puts the engine on real files, which it keeps. */
  readonly dataDir?: string;
  /** Hashing every crashed disk has a cost, so only campaigns ask for a probe. */
  readonly probed?: boolean;
  /** Hears how the engine carried out each load. */
  readonly onLoad?: LoadListener;
  /** The directory of PostgreSQL's programs. Without it, `pg_config` says. */
  readonly pgBin?: string;
}

const NAMES = [
  'impl',
  ...STRATEGIES.map((strategy) => `impl:${strategy}`),
  'model',
  'pglite',
  'postgres',
];

const POWER_LOSS = 'power loss: a crash here keeps every write, synced or not';
const MID_STATEMENT_CRASHES = 'crashes in the middle of a statement or of recovery';

export async function withSubject<T>(
  name: string,
  options: SubjectOptions,
  use: (subject: Subject) => Promise<T>,
): Promise<T> {
  const subject = await openSubject(name, options);
  try {
    return await use(subject);
  } finally {
    await subject.target.close();
  }
}

/** The caller closes the target. */
export async function openSubject(name: string, options: SubjectOptions): Promise<Subject> {
  if (!NAMES.includes(name)) {
    throw new InputError(`--target: expected one of ${NAMES.join(', ')}, not "${name}"`);
  }
  if (options.pgBin !== undefined && name !== 'postgres') {
    throw new InputError('--pg-bin: only a server has programs; add --target postgres');
  }
  const strategy = STRATEGIES.find((each) => name === `impl:${each}`);
  if (name === 'impl' || strategy !== undefined) return engine(name, strategy, options);
  if (options.dataDir !== undefined) {
    throw new InputError('--data-dir: only the engine keeps files; add --target impl');
  }
  if (options.onLoad !== undefined) {
    throw new InputError('--explain: only the engine explains its loads; add --target impl');
  }
  if (name === 'postgres') return postgres(options);
  return name === 'model' ? model() : pglite();
}

async function engine(
  name: string,
  strategy: Strategy | undefined,
  { dataDir, probed, onLoad }: SubjectOptions,
): Promise<Subject> {
  const { ImplTarget } = await import('./impl.js');
  const probe = probed ? new Probe() : undefined;
  const target = new ImplTarget({
    strategy,
    dataDir,
    onLoad: probe ? (load) => probe.sawLoad(load) : onLoad,
    onCrashState: probe && ((digest) => probe.sawCrashState(digest)),
  });
  return {
    name,
    target,
    profile: { limits: 'shrunken', faultSchedules: true },
    unchecked: strategy ? [`strategies other than ${strategy}`] : [],
    knowsLanguage: true,
    strategy,
    probe,
    engine: dataDir === undefined ? target : undefined,
  };
}

async function model(): Promise<Subject> {
  const { ModelTarget } = await import('./model.js');
  return {
    name: 'model',
    target: new ModelTarget(),
    profile: { limits: 'shrunken' },
    unchecked: ['any real database: the model is compared with itself'],
    knowsLanguage: true,
  };
}

async function postgres({ pgBin }: SubjectOptions): Promise<Subject> {
  const { findInstallation } = await import('./postgres/installation.js');
  const { PostgresTarget } = await import('./postgres/target.js');
  const installation = findInstallation(pgBin);
  return {
    name: 'postgres',
    target: new PostgresTarget(installation),
    serverVersion: installation.version,
    flags: pgBin === undefined ? [] : ['--pg-bin', pgBin],
    knownBugs: bugsOfVersion(KNOWN_BUGS, installation.version),
    profile: { limits: 'postgres', release: installation.release },
    unchecked: [POWER_LOSS, MID_STATEMENT_CRASHES],
    knowsLanguage: false,
  };
}

async function pglite(): Promise<Subject> {
  const { PGLITE_RELEASE, PgliteTarget } = await import('./pglite/target.js');
  return {
    name: 'pglite',
    target: new PgliteTarget(),
    knownBugs: bugsOfVersion(KNOWN_BUGS, `${PGLITE_RELEASE}.0`),
    profile: { limits: 'postgres', release: PGLITE_RELEASE, without: ['readers'] },
    unchecked: [
      POWER_LOSS,
      MID_STATEMENT_CRASHES,
      'COPY over the wire: the server reads the data from a file',
      'what other connections see: there is only one',
    ],
    knowsLanguage: false,
  };
}
