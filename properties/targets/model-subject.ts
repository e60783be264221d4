import { ModelTarget } from './model.js';
import type { Subject } from './subject.js';

export function open(): Subject {
  return {
    name: 'model',
    target: new ModelTarget(),
    profile: { limits: 'shrunken' },
    unchecked: ['any real database: the model is compared with itself'],
    knowsLanguage: true,
  };
}
