
J0ŠI´KŒL±L~É‡H\FªI5F*Iì9ÐJ‹IµKL±L~É‡H]FªI6F+Iì9ÐJ