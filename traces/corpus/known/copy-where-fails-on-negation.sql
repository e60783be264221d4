-- The negated operator is never given its function: "cache lookup failed for function 0".
CREATE TABLE t (k int);
COPY t FROM STDIN WHERE NOT k > 0;
0
\.
