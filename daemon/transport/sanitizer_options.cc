// Under AddressSanitizer, Abseil poisons the unused bytes of a Cord. The
// uninstrumented protobuf and Abseil libraries then fill them without lifting
// the poison, and the next read is reported. Programs that pass no Cords keep
// manual poisoning, which the host allocator uses for its spare blocks.

#ifdef __SANITIZE_ADDRESS__
extern "C" const char* __asan_default_options() {
  return "allow_user_poisoning=0";
}
#endif
