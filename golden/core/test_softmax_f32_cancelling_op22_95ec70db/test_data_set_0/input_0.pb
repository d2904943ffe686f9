	BxJH¨P€CeºC”CçSCl+€C÷ñC$SC$
€Ct€CMŽC–}}Ce ~C_~C]âCÌt€CX€CDŸCC0€C