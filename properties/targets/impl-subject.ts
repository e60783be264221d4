import { STRATEGIES } from '../../traces/language/settings.js';
import { ImplTarget } from './impl.js';
import type { SubjectOptions } from './options.js';
import { Probe } from './probe.js';
import type { Subject } from './subject.js';

export function open(name: string, { dataDir, probed, onLoad }: SubjectOptions): Subject {
  const strategy = STRATEGIES.find((each) => name === `impl:${each}`);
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
