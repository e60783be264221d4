/** What a server's messages say about its health. */

/** The server's own checks warn, and let the statement succeed. */
const WARNINGS = [
  [/ leak\b|was not closed|still active|still referenced|non-empty SPI stack/, 'a leak'],
  [/visibility map|all-visible|problem in alloc set|write past chunk end/, 'damage'],
] as const;

/** A finding's first line, if the text of a WARNING calls for one. */
export function alarmOf(warning: string): string | undefined {
  const withoutNames = warning.replace(/".*"/s, '');
  const topic = WARNINGS.find(([pattern]) => pattern.test(withoutNames))?.[1];
  return topic && `the server warns of ${topic}: ${warning}`;
}

/** The same, for the processes that have no client to warn. */
export function alarmIn(log: readonly string[]): string | undefined {
  return log.map((line) => alarmOf(/^WARNING: +(.*)/.exec(line)?.[1] ?? '')).find(Boolean);
}

/** SIGKILL is left out: it comes from outside, and mostly from us. */
const DEATH = /^(?:TRAP|PANIC):.*|terminated by signal (?!9\b).*/;

export function deathIn(log: readonly string[]): string | undefined {
  return firstMatch(log, DEATH);
}

export function refusalIn(log: readonly string[]): string | undefined {
  return deathIn(log) ?? firstMatch(log, /^FATAL:.*/);
}

function firstMatch(log: readonly string[], pattern: RegExp): string | undefined {
  const found = log.map((line) => pattern.exec(line)?.[0]).find(Boolean);
  return found?.replace(/ +/g, ' ');
}
