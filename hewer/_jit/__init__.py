"""All that touches the insides of Numba and LLVM. It is private: nothing here is for users."""
