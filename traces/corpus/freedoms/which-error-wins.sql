-- One row at a time meets the duplicate in row 2. A batch has read row 3 before it stores anything.
CREATE TABLE t (k int UNIQUE CHECK (k > 0));
COPY t FROM STDIN;
1
1
0
\.
