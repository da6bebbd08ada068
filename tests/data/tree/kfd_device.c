/* The two statements about arrays that cwsr looks for in a driver. */
BUILD_BUG_ON(sizeof(cwsr_trap_gfx12_hex) > KFD_CWSR_TMA_OFFSET);
BUILD_BUG_ON(sizeof(cwsr_trap_gfx12_1_0_hex) > PAGE_SIZE);
