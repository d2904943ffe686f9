
ByJöv‘u|kNtîh