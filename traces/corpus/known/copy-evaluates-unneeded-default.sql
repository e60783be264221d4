-- The data supplies the column, so its default plays no part.
CREATE TABLE t (v varchar(3) DEFAULT 'too' || 'long');
COPY t FROM STDIN;
abc
\.
