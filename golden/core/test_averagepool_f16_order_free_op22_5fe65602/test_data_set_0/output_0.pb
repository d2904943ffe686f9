
ByJ$PQ°PeP0R2O„P;P2ODP QÕPkPËMœNŽPP‹PR