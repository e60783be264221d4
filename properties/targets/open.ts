/** Turns `--target` into a subject. Each target's code loads only if it is chosen. */
import { InputError } from '../../traces/errors.js';
import { STRATEGIES, type Strategy } from '../../traces/language/settings.js';
import { Probe } from './probe.js';
import type { Subject } from './subject.js';

export interface SubjectOptions {
  /** Puts the engine on real files, which it keeps. */
  readonly dataDir?: string;
  /** Hashing every crashed disk has a cost, so only campaigns ask for a probe. */
  readonly probed?: boolean;
}

const NAMES = ['impl', ...STRATEGIES.map((strategy) => `impl:${strategy}`), 'model', 'pglite'];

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

async function openSubject(name: string, options: SubjectOptions): Promise<Subject> {
  if (!NAMES.includes(name)) {
    throw new InputError(`--target: expected one of ${NAMES.join(', ')}, not "${name}"`);
  }
  const strategy = STRATEGIES.find((each) => name === `impl:${each}`);
  if (name === 'impl' || strategy !== undefined) return engine(name, strategy, options);
  if (options.dataDir !== undefined) {
    throw new InputError('--data-dir: only the engine keeps files; add --target impl');
  }
  return name === 'model' ? model() : pglite();
}

async function engine(
  name: string,
  strategy: Strategy | undefined,
  { dataDir, probed }: SubjectOptions,
): Promise<Subject> {
  const { ImplTarget } = await import('./impl.js');
  const probe = probed ? new Probe() : undefined;
  const target = new ImplTarget({
    strategy,
    dataDir,
    onLoad: probe && ((load) => probe.sawLoad(load)),
    onCrashState: probe && ((digest) => probe.sawCrashState(digest)),
  });
  return {
    name,
    target,
    profile: { limits: 'shrunken' },
    unchecked: [MID_STATEMENT_CRASHES, ...(strategy ? [`strategies other than ${strategy}`] : [])],
    knowsLanguage: true,
    strategy,
    probe,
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
  const { PgliteTarget } = await import('./pglite/target.js');
  return {
    name: 'pglite',
    target: new PgliteTarget(),
    profile: { limits: 'postgres' },
    unchecked: [
      'power loss: a crash here keeps every write, synced or not',
      MID_STATEMENT_CRASHES,
      'COPY over the wire: the server reads the data from a file',
    ],
    knowsLanguage: false,
  };
}
