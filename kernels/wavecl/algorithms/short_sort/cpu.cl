// A device without groups has no use for this sort. The host sees that, and takes the general one.
KERNEL unused(uint n) {}
