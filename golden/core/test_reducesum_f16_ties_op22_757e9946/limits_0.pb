
JNjI>PFLJQNkI>PGLJQ