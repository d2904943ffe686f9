
Btarget_typeJu5