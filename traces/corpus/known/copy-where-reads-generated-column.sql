-- The condition runs before the column is computed, and reads NULL. The row is dropped in silence.
CREATE TABLE t (k int, twice int GENERATED ALWAYS AS (k * 2) STORED);
COPY t FROM STDIN WHERE twice > 0;
1
\.
