import { checkedInteger } from '../values/integer.js';
import { parseText } from '../values/text-form.js';
import { type SqlType, isInteger } from '../values/type.js';
import { type Datum, asInt, asText } from '../values/value.js';

/** Converts between two types that the binder allows a cast between. */
export function converter(from: SqlType, to: SqlType): (value: Datum) => Datum {
  const target = to.name;
  if (target === 'text') return String;
  if (from.name === 'text') return (value) => parseText(to, asText(value));
  if (isInteger(target)) {
    return from.name === 'bool' ? Number : (value) => checkedInteger(target, asInt(value));
  }
  return Boolean;
}
