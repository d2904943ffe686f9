	
ByJz¸é½±&u®O2¢Àz¶ÀmC