export interface Output {
  /** Tells a person something. Under `--json` it goes to stderr, to leave stdout to the object. */
  readonly say: (text: string) => void;
  /** Prints the command's one object, if `--json` asks for it. */
  readonly result: (value: object) => void;
}

export function outputFor({ json }: { readonly json?: boolean }): Output {
  return {
    say: (text) => (json ? process.stderr : process.stdout).write(`${text}\n`),
    result: (value) => json && process.stdout.write(`${JSON.stringify(value, null, 2)}\n`),
  };
}
