-- The log may hold types of fact that format 3 does not know, and the derived tables are made afresh.
SELECT 1;
