
ByJ‹IµKŒL±L~É‡H]FªI5F+Iì9ÐJ