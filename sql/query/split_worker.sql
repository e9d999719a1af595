BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
SET TRANSACTION SNAPSHOT '{snapshot}';
-- The ranges are the parallelism.
SET LOCAL max_parallel_workers_per_gather = 0;
