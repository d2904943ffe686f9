
ByJOy*krx ytt‚t