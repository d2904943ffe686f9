
ByJNjI>PGLJQ