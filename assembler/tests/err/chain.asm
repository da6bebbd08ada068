#define COHERENT scope:SCOPE_SYSTEM
#define STORE(data) global_store_addtid_b32 data, [ttmp8, ttmp9] COHERENT

function save_pair(first)
  s_mov_b64 first, 0 // error
end

function save_all
  for var i = 0; i < 8; i ++
    save_pair(s[i])
  end
  STORE(v0) // error
end

save_all()
save_pair(s0, s2) // error
save_pair s0 // error
