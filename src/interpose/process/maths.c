/* The few functions of libm that the library uses. Loading libm takes a sixth as long as starting a
 * trivial process, and every process of a profiled shell would pay it. These are hidden, so the
 * program never sees them. Any other function, or another processor, simply links libm. */
#include <math.h>

#ifdef __x86_64__
#include <emmintrin.h>

double fmax(double x, double y)
{
    return x > y || isnan(y) ? x : y;
}

double fmin(double x, double y)
{
    return x < y || isnan(y) ? x : y;
}

double sqrt(double x)
{
    return _mm_cvtsd_f64(_mm_sqrt_pd(_mm_set_sd(x)));
}

double round(double x)
{
    /* From here up every double is whole. */
    if (!(fabs(x) < 0x1p52))
        return x;
    double whole = (double)(long long)fabs(x);
    return copysign(whole + (fabs(x) - whole >= 0.5), x);
}

long long llround(double x)
{
    return _mm_cvttsd_si64(_mm_set_sd(round(x)));
}

/* libc has this one too, but the linker would take libm's. */
double ldexp(double x, int exponent)
{
    for (int left = exponent; left && x != 0 && isfinite(x); left += left < 0 ? 1 : -1)
        x *= left < 0 ? 0.5 : 2;
    return x;
}

/* Good to 12 digits. */
double exp(double x)
{
    if (!(fabs(x) < 1000))
        return x < 0 ? 0 : x * INFINITY;
    double doublings = round(x / M_LN2), rest = x - doublings * M_LN2, sum = 1;
    for (int term = 13; term > 0; term--)
        sum = 1 + sum * rest / term;
    return ldexp(sum, (int)doublings);
}
#endif
