#!/usr/bin/env node
import { CommanderError } from 'commander';
import { oneLine } from '../report/text.js';
import { EXIT, explain } from './exit.js';
import { program } from './program.js';

for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (error: NodeJS.ErrnoException) => {
    if (error.code === 'EPIPE') process.exit(EXIT.closedPipe);
    if (stream === process.stdout) console.error(`bulkcheck: cannot write: ${error.message}`);
    process.exit(EXIT.cannotRun);
  });
}

try {
  await program((status) => (process.exitCode = status)).parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    // Commander has already printed the help, the version or its complaint.
    process.exitCode = error.exitCode === 0 ? EXIT.ok : EXIT.badInput;
  } else {
    const { status, message } = explain(error);
    console.error(`bulkcheck: ${oneLine(message)}`);
    process.exitCode = status;
  }
}
