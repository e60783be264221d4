-- The second line's value is bad, but the server looks one byte past its CR, and meets bad encoding first.
CREATE TABLE t (k int);
\o bulkcheck-copy.tmp
\qecho -n '1\rx\r\xff\r'
\o
\copy t FROM 'bulkcheck-copy.tmp' (FORMAT csv)
