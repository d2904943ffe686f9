
Jöv‘u|kNtîhöv‘u}kNtîh