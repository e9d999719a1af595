SET TRANSACTION SNAPSHOT '{snapshot}';
-- The connections that share it are the parallelism.
SET LOCAL max_parallel_workers_per_gather = 0;
