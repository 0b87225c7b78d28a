"""What `opscope` loads only when it is asked for, since these import much. None of it is public."""
