#define CHIP_GC_9_4_3 26
#undef ASIC_FAMILY
#define ASIC_FAMILY GC_9_4_3
#if ASIC_FAMILY >= CHIP_GC_9_4_3
#error never
#endif
#define SIZE 1
#define SIZE 2
#warning look here

var same = 1
var same = 1
var other = ttmp2
var other = ttmp3
for var round = 0; round < 2; round ++
  var in_loop = round
end
s_nop SIZE
