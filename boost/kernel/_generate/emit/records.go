package emit

// These repeat constants of packages plan and masks, which this module does not import.
const (
	BlockRows   = 512
	MaskBytes   = 64
	RefScale    = 8
	Stride      = 4
	PairBytes   = 8
	CarryOffset = 2 * MaskBytes
	NodeKeys    = 16
)

// The offsets and sizes of plan.Range, plan.Window and masks.Lookup.
const (
	RangeFrom, RangeTo, RangeInto, RangeKeep, RangeBytes            = 0, 4, 8, 12, 16
	WindowOpen, WindowStrides, WindowBytes                          = 0, 4, 8
	LookupNumbers, LookupSums, LookupPages, LookupSize, LookupBytes = 0, 4, 8, 12, 16
)

// Predicates of VCMPPS and VCMPPD. Only LessOrNaN holds when either side is NaN.
const (
	LessOrEqual = 0x12
	LessOrNaN   = 0x19
)
