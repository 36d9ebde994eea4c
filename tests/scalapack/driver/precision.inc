! The names of one precision, which -DIN_s, -DIN_d, -DIN_c or -DIN_z chooses.
#if defined(IN_s)
#define BLACS(name) s/**/name
#define P(name) ps/**/name
#elif defined(IN_d)
#define BLACS(name) d/**/name
#define P(name) pd/**/name
#elif defined(IN_c)
#define BLACS(name) c/**/name
#define P(name) pc/**/name
#else
#define BLACS(name) z/**/name
#define P(name) pz/**/name
#endif

#if defined(IN_s) || defined(IN_c)
#define KIND_OF_REAL kind(1.0)
#else
#define KIND_OF_REAL kind(1d0)
#endif

#if defined(IN_c) || defined(IN_z)
#define IS_COMPLEX
#define SCALAR complex(wp)
#define CONJUGATE(x) conjg(x)
#define APPLY_Q P(unmqr)
#else
#define SCALAR real(wp)
#define CONJUGATE(x) (x)
#define APPLY_Q P(ormqr)
#endif
