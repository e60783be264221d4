-- A domain keeps no default that is just NULL, so the DEFAULT marker has none to stand for.
CREATE DOMAIN plain AS varchar DEFAULT NULL;
CREATE DOMAIN cut AS varchar(5) DEFAULT NULL;
CREATE TABLE t (a plain, b cut, c plain DEFAULT NULL);
COPY t (a) FROM STDIN (DEFAULT 'D');
D
\.
COPY t (b, c) FROM STDIN (DEFAULT 'D');
D	D
\.
SELECT count(*) FROM t;
