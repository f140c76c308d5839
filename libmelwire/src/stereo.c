/* The stereo rotation.
 *
 * The encoder keeps a running covariance of each pair, whose principal axis is
 * the best angle. It moves there only when that pays, and the rotation then
 * ramps over a block, so that the change is not heard. */
#include "stereo.h"
#include "floats.h"

enum {
    SUMS = 32
};

static const float PRE_EMPHASIS = 0.9f; /* so that bass does not decide */
static const double COVARIANCE_DECAY = 0.96;
static const double WORTH_TURNING = 1.5; /* side power now, over at best */

/* Squared. There are two, so that a pair does not flap. */
static const double WIDE_COHERENCE = 0.4;
static const double NARROW_COHERENCE = 0.55;

static double cosine_of(double steps)
{
    double value = cos(steps * 2 * PI / TURN);

    return fabs(value) < 1e-9 ? 0 : value;
}

static double sine_of(double steps)
{
    return cosine_of(steps - TURN / 4);
}

INLINE void rotate_evenly(float *restrict a, float *restrict b, int hop,
                          int angle, float sense)
{
    float c = (float)cosine_of(angle);
    float s = sense * (float)sine_of(angle);
    float ratio = copysignf(1, s * c);
    bool diagonal = angle % (TURN / 4) == TURN / 8;

    /* Summed first, equal channels cancel exactly even with fused multiplies.
     */
    for (int i = 0; diagonal && i < hop; i++) {
        float first = a[i];
        float second = b[i];

        a[i] = c * (first + ratio * second);
        b[i] = c * (second - ratio * first);
    }

    for (int i = 0; !diagonal && i < hop; i++) {
        float first = a[i];
        float second = b[i];

        a[i] = c * first + s * second;
        b[i] = c * second - s * first;
    }
}

/* Turn by an angle that moves evenly from `from` to `to`, the short way round.
 * A `sense` of -1 undoes one of 1. */
VECTORISED static void rotate(float *restrict a, float *restrict b, int hop,
                              int from, int to, float sense)
{
    int change = ((to - from + TURN / 2) & (TURN - 1)) - TURN / 2;

    if (!change) {
        rotate_evenly(a, b, hop, from, sense);
        return;
    }

    double cosine = cosine_of(from);
    double sine = sine_of(from);
    double step_cosine = cos(change * 2 * PI / TURN / hop);
    double step_sine = sin(change * 2 * PI / TURN / hop);

    for (int i = 0; i < hop; i++) {
        float first = a[i];
        float second = b[i];
        float c = (float)cosine;
        float s = sense * (float)sine;

        a[i] = c * first + s * second;
        b[i] = c * second - s * first;

        double next = cosine * step_cosine - sine * step_sine;

        sine = sine * step_cosine + cosine * step_sine;
        cosine = next;
    }
}

static double side_power(const double *covariance, int angle)
{
    double c = cosine_of(angle);
    double s = sine_of(angle);

    return s * s * covariance[LEFT_LEFT] + c * c * covariance[RIGHT_RIGHT] -
           2 * s * c * covariance[LEFT_RIGHT];
}

/* A rotation keeps the envelopes of primary and side, but not of left and
 * right, which are what is heard. Where sounds lie in several directions, its
 * noise fill would smear them together, so such a pair is better unturned. */
static bool is_wide(const double *covariance, int angle)
{
    double coherence = angle % (TURN / 4) ? WIDE_COHERENCE : NARROW_COHERENCE;

    return covariance[LEFT_RIGHT] * covariance[LEFT_RIGHT] <
           coherence * covariance[LEFT_LEFT] * covariance[RIGHT_RIGHT];
}

INLINE double sum_products(const float *a, const float *b, int count)
{
    float sums[SUMS] = {0};
    double total = 0;

    for (; count >= SUMS; count -= SUMS, a += SUMS, b += SUMS)
        for (int lane = 0; lane < SUMS; lane++)
            sums[lane] += a[lane] * b[lane];
    for (int lane = 0; lane < count; lane++)
        sums[lane] += a[lane] * b[lane];

    for (int lane = 0; lane < SUMS; lane++)
        total += sums[lane];
    return total;
}

/* Return false if the blocks are silent, which clears the covariance. */
VECTORISED static bool follow_covariance(double *covariance, int hop,
                                         const float *left,
                                         float *restrict spare)
{
    const float *right = left + hop;
    float *l = spare;
    float *r = spare + hop;

    for (int i = 1; i < hop; i++)
        l[i] = left[i] - PRE_EMPHASIS * left[i - 1];
    for (int i = 1; i < hop; i++)
        r[i] = right[i] - PRE_EMPHASIS * right[i - 1];

    double now[COVARIANCES] = {
        sum_products(l + 1, l + 1, hop - 1),
        sum_products(r + 1, r + 1, hop - 1),
        sum_products(l + 1, r + 1, hop - 1),
    };
    double amplitude = sqrt(now[LEFT_LEFT] + now[RIGHT_RIGHT]);

    for (int i = 0; i < COVARIANCES; i++)
        covariance[i] =
            amplitude ? COVARIANCE_DECAY * covariance[i] + now[i] / amplitude
                      : 0;
    return amplitude;
}

static int choose_angle(const PairAnalysis *pair, int angle,
                        bool may_stay_unturned)
{
    const double *covariance = pair->covariance;
    double axis = atan2(2 * covariance[LEFT_RIGHT],
                        covariance[LEFT_LEFT] - covariance[RIGHT_RIGHT]);
    int best = (int)lround(axis * TURN / (4 * PI));

    if (may_stay_unturned && is_wide(covariance, pair->angle))
        return (angle + TURN / 8 - 1) & (TURN - TURN / 4);

    /* An axis has two ends. Take the nearer. */
    best = (angle + ((best - angle + TURN / 4) & (TURN / 2 - 1)) - TURN / 4) &
           (TURN - 1);
    return side_power(covariance, angle) <=
                   WORTH_TURNING * side_power(covariance, best)
               ? angle
               : best;
}

int mlw_split_pair(PairAnalysis *pair, bool may_stay_unturned, int hop,
                   float *blocks, float *spare)
{
    bool fresh =
        pair->covariance[LEFT_LEFT] + pair->covariance[RIGHT_RIGHT] == 0;
    int from = pair->angle == NO_ANGLE ? TURN / 8 : pair->angle;
    bool sounds = follow_covariance(pair->covariance, hop, blocks, spare);
    int to = sounds ? choose_angle(pair, from, may_stay_unturned) : from;
    bool jumps = sounds && fresh;

    rotate(blocks, blocks + hop, hop, jumps ? to : from, to, 1);
    pair->angle = to;
    return jumps ? to + JUMP : to;
}

/* A frame finishes the block before the one that its angle is for. */
void mlw_join_pair(PairSynthesis *pair, const int16_t *records, bool rings_on,
                   int hop, float *blocks)
{
    bool stated = records[R_LEVEL] > 0 || records[RECORD + R_LEVEL] > 0;
    bool jumps = records[R_ANGLE] & JUMP;
    int angle = records[R_ANGLE] & (TURN - 1);

    if (stated && pair->to == NO_ANGLE)
        pair->from = pair->to = angle;
    if (pair->to != NO_ANGLE)
        rotate(blocks, blocks + hop, hop, pair->from, pair->to, -1);

    pair->from = stated && jumps ? angle : pair->to;
    if (stated)
        pair->to = angle;
    else if (!rings_on)
        pair->from = pair->to = NO_ANGLE;
}
