-- Up to release 13, the stray carriage return is met before the bad byte, and gives 22P04.
CREATE TABLE p32 (c int);
\o bulkcheck-copy.tmp
\qecho -n '0\r\n'
\qecho -n '\r\377\r\n'
\o
\copy p32 FROM 'bulkcheck-copy.tmp'
