import type { PlantedBug } from '../bug.js';

export const LINES: readonly PlantedBug[] = [
  {
    name: 'flush-blames-last-line',
    description: "A duplicate key in a batch is blamed on the batch's last line.",
    file: 'impl/load/leaf.js',
    find: 'this.finish(bytes, offsets[i]);',
    replace:
      'try { this.finish(bytes, offsets[i]); } catch (error) { error.line &&= lineOf(bytes, offsets[count - 1]); throw error; }',
  },
  {
    name: 'piece-counts-lines-from-its-start',
    description: 'The rows of a piece that was made ahead keep their lines within the piece.',
    file: 'impl/load/pieces/copy-pieces.js',
    find: 'figures[FIGURE.tuples], tokenizer.line)',
    replace: 'figures[FIGURE.tuples], 0)',
  },
  {
    name: 'plain-lines-go-uncounted',
    description: 'Lines that go straight into tuples do not move the line number of later ones.',
    file: 'impl/copy/tokenizer.js',
    find: 'this.line += run.count - before;',
    replace: '',
  },
  {
    name: 'quoted-line-breaks-go-uncounted',
    description: 'A CSV row counts as one line, however many line breaks its quotes hold.',
    file: 'impl/copy/csv.js',
    find: 'this.line++;',
    replace: '',
  },
  {
    name: 'reshaped-row-loses-its-line',
    description:
      'A row that is rebuilt for its leaf has no line when its key turns out a duplicate.',
    needs: ['COPY', 'a trigger, a generated column or another layout', 'a duplicate key'],
    file: 'impl/load/reshaper.js',
    find: 'this.row.line = lineOf(bytes, tuple);',
    replace: '',
  },
];
