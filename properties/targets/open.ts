/** Turns `--target` into a subject. Each target's code loads only if it is chosen. */
import { InputError } from '../../traces/errors.js';
import { STRATEGIES, type Strategy } from '../../traces/language/settings.js';
import { KNOWN_BUGS } from '../known/bugs.js';
import { bugsOfVersion } from '../known/known-bug.js';
import type { SubjectOptions } from './options.js';
import { Probe } from './probe.js';
import { type Subject, UNCHECKED } from './subject.js';

const NAMES = [
  'impl',
  ...STRATEGIES.map((strategy) => `impl:${strategy}`),
  'model',
  'pglite',
  'postgres',
];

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
  if (name.startsWith('exec:')) return (await import('./exec/subject.js')).open(name, options);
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
  if (name === 'postgres') return (await import('./postgres/subject.js')).open(options);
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

async function pglite(): Promise<Subject> {
  const { PGLITE_RELEASE, PgliteTarget } = await import('./pglite/target.js');
  return {
    name: 'pglite',
    target: new PgliteTarget(),
    knownBugs: bugsOfVersion(KNOWN_BUGS, `${PGLITE_RELEASE}.0`),
    profile: { limits: 'postgres', release: PGLITE_RELEASE, without: ['readers'] },
    unchecked: [
      UNCHECKED.powerLoss,
      UNCHECKED.midStatement,
      'COPY over the wire: the server reads the data from a file',
      'what other connections see: there is only one',
    ],
    knowsLanguage: false,
  };
}
