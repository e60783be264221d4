-- A recovery's last checkpoint writes the prepared transaction's file, and dies before its control file.
-- The next recovery warns that it removes a "future" file, and makes it again. The call is that of 15.
-- @set bulkcheck.witness=power_loss
CREATE TABLE t (k int);
BEGIN;
INSERT INTO t VALUES (1);
PREPARE TRANSACTION 'x';
-- @crash then atCall=59 restart
