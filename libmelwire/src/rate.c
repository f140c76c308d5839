/* Rate control in one pass.
 *
 * It steers one number, the gain, which with a frame's level gives that frame's
 * quality. A steady gain sounds best, so it is chosen for the last few seconds
 * of sound, not for the packet. A fixed curve gives the typical bytes of a row
 * at each quality, a histogram gives the recent levels, and a learnt factor,
 * the complexity, says how much more or less than typical this sound costs.
 *
 * What a packet saves or overspends goes into a bit reservoir, which the gain
 * slowly brings back to zero. A packet that would overdraw or overfill the
 * reservoir is coded again at another gain. Sound comes before the byte count:
 * no frame is ever muted, no packet is pressed under half its share, and what
 * the lowest quality still overspends is forgiven. */
#include "rate.h"

/* The curve is a soft knee. */
static const double KNEE_QUALITY = 195;
static const double KNEE_BYTES = 105;
static const double QUALITY_AN_OCTAVE = 26;

/* From the user's 0 to 10, to the quality of a frame at the usual level. */
static const double QUALITY_AT_ZERO = 50;
static const double QUALITY_A_STEP = 22;

/* From then on, the bytes so far are this close to those asked for. */
static const double PROMISED_FROM_S = 6;
static const double TOLERANCE = 0.042;
static const double EARLY_TOLERANCE = 0.08;

static const double RESERVOIR_S = 2; /* so that no long burst is saved up for */
static const double ENDING_BYTES = 16; /* that a stream may need, to end */
static const double LEVEL_MEMORY_S = 4;
static const double COST_MEMORY_S = 3;
static const double REFILL_S = 7;
static const double PLAN_EVERY_S = 0.07; /* more often would change little */
static const double TRUSTED_S = 0.2;     /* before a sound's own cost counts */
static const double FORGOTTEN_ROWS = 1e-6;
static const double RARE_SHARE = 0.002; /* of rows, too few to plan for */

/* Shares: of the bitrate, that payloads get whatever lies around them; of its
 * due, that a packet gets however low the reservoir is; of a limit on a size,
 * beyond which another try is not worth it; of the room, that an aim keeps
 * clear of the limits; and of its budget, that a blind packet may miss by. */
static const double PAYLOAD_SHARE = 0.3;
static const double LEAST_SHARE = 0.5;
static const double FULL_SHARE = 0.85;
static const double MARGIN_SHARE = 0.05;
static const double BLIND_MISS_SHARE = 0.3;

enum {
    BLIND_TRIES = 3,
    LONG_PACKET_FRAMES = 10,
};

void mlw_rate_curve_init(RateCurve *curve)
{
    for (int quality = 0; quality <= MAX_QUALITY; quality++)
        curve->bytes[quality] =
            1 + KNEE_BYTES *
                    log1p(exp2((quality - KNEE_QUALITY) / QUALITY_AN_OCTAVE));
}

void mlw_rate_start(Rate *rate, const RateCurve *curve,
                    const mlw_stream *stream, double kbps, double quality,
                    int header_bytes)
{
    *rate = (Rate){
        .curve = curve,
        .frame_s = (double)stream->frame_samples / stream->sample_rate_hz,
        .channels = stream->channels,
        .bytes_per_s = BYTES_PER_KILOBIT * kbps,
        .quality = quality,
        .blind = (double)stream->packet_frames / FRAMES_PER_S > TRUSTED_S,
        .reservoir_bytes = -header_bytes,
        .gain = NO_GAIN,
        .steady_gain = NO_GAIN,
    };
    rate->spent_bytes = rate->expected_bytes = rate->bytes_per_s * TRUSTED_S;
}

void mlw_rate_restart(Rate *rate, double kbps)
{
    double before = rate->bytes_per_s ? rate->bytes_per_s
                                      : (rate->spent_bytes + 1) / TRUSTED_S;

    rate->bytes_per_s = BYTES_PER_KILOBIT * kbps;

    double scale = rate->bytes_per_s / before;

    rate->spent_bytes = (rate->spent_bytes + 1) * scale;
    rate->expected_bytes = (rate->expected_bytes + 1) * scale;
    rate->reservoir_bytes = rate->elapsed_s = 0;
    rate->steady_gain = NO_GAIN;
}

static double sounding_rows(const Histogram rows)
{
    double total = 0;

    for (int level = 1; level <= MAX_LEVEL; level++)
        total += rows[level];
    return total;
}

static double typical_bytes(const Rate *rate, const Histogram rows, int gain)
{
    double total = 0;

    for (int level = 1; level <= MAX_LEVEL; level++)
        if (rows[level])
            total += rows[level] *
                     rate->curve->bytes[clamp(QUALITY_PER_LEVEL * level + gain,
                                              0, MAX_QUALITY)];
    return total;
}

/* The highest gain that stays within `bytes`, short of where more of it changes
 * nothing. */
static int solve(const Rate *rate, const Histogram rows, double bytes)
{
    double rare = RARE_SHARE * sounding_rows(rows);
    int quietest = 1;
    int loudest = MAX_LEVEL;

    while (quietest < MAX_LEVEL && rows[quietest] <= rare)
        quietest++;
    while (loudest > quietest && rows[loudest] <= rare)
        loudest--;

    int low = -QUALITY_PER_LEVEL * loudest;
    int high = MAX_QUALITY - QUALITY_PER_LEVEL * quietest;

    while (low < high) {
        int middle = low + (high - low + 1) / 2;

        if (typical_bytes(rate, rows, middle) <= bytes)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

static void set_limits(Rate *rate, Allowance allowance)
{
    double per_s = rate->bytes_per_s;
    double early_s = fmax(0, PROMISED_FROM_S - rate->elapsed_s);
    double slack_s = TOLERANCE * fmax(rate->elapsed_s, PROMISED_FROM_S) +
                     EARLY_TOLERANCE * early_s;

    rate->slack_bytes = per_s * fmin(RESERVOIR_S, slack_s);
    rate->budget_bytes = per_s * allowance.added_s - allowance.overhead_bytes;

    double even = rate->budget_bytes + rate->reservoir_bytes;
    double due = fmax(per_s - rate->overhead_per_s, PAYLOAD_SHARE * per_s) *
                 rate->packet_s;
    double most =
        fmax(even + rate->slack_bytes - ENDING_BYTES, LEAST_SHARE * due);
    double least = even - rate->slack_bytes -
                   rate->silent_share * per_s * allowance.added_s;

    rate->most_bytes = fmin(most, allowance.max_bytes);
    rate->least_bytes =
        fmin(fmin(least, most), FULL_SHARE * allowance.max_bytes);
}

static double inside_limits(const Rate *rate, double bytes)
{
    double margin = fmin(MARGIN_SHARE * fabs(rate->most_bytes),
                         (rate->most_bytes - rate->least_bytes) / 2);

    return fmin(fmax(bytes, rate->least_bytes + margin),
                rate->most_bytes - margin);
}

static int gain_for_quality(const Rate *rate)
{
    double amplitudes = 0;

    for (int level = 1; level <= MAX_LEVEL; level++)
        if (rate->recent[level])
            amplitudes += rate->recent[level] * exp2(level / 2.0);

    double usual_level = 2 * log2(amplitudes / sounding_rows(rate->recent));

    return (int)rint(QUALITY_AT_ZERO + QUALITY_A_STEP * rate->quality -
                     QUALITY_PER_LEVEL * usual_level);
}

static int gain_for_rate(Rate *rate)
{
    double complexity = (rate->spent_bytes + 1) / (rate->expected_bytes + 1);

    if (rate->steady_gain == NO_GAIN || rate->unplanned_s > PLAN_EVERY_S) {
        double wanted_per_s = rate->bytes_per_s - rate->overhead_per_s +
                              rate->reservoir_bytes / REFILL_S;
        double recent_s = sounding_rows(rate->recent) /
                          sounding_rows(rate->packet) * rate->packet_s;
        double bytes =
            fmax(wanted_per_s, PAYLOAD_SHARE * rate->bytes_per_s) * recent_s;

        rate->steady_gain = solve(rate, rate->recent, bytes / complexity);
        rate->unplanned_s = 0;
    }

    double expected =
        complexity * typical_bytes(rate, rate->packet, rate->steady_gain);

    if (expected >= rate->least_bytes && expected <= rate->most_bytes)
        return rate->steady_gain;
    return solve(rate, rate->packet,
                 inside_limits(rate, expected) / complexity);
}

static void count_levels(Rate *rate, int frames, const int16_t *record)
{
    int sounding = 0;

    memset(rate->packet, 0, sizeof rate->packet);
    rate->loudest = 0;

    for (int frame = 0; frame < frames; frame++) {
        bool sounds = false;

        for (int channel = 0; channel < rate->channels;
             channel++, record += RECORD) {
            rate->packet[record[R_LEVEL]]++;
            rate->loudest = larger(rate->loudest, record[R_LEVEL]);
            sounds |= record[R_LEVEL] > 0;
        }
        sounding += sounds;
    }
    rate->silent_share = 1 - (double)sounding / frames;
    rate->packet_s = sounding * rate->frame_s;

    double kept = exp(-rate->packet_s / LEVEL_MEMORY_S);

    for (int level = 1; level <= MAX_LEVEL; level++) {
        double *rows = &rate->recent[level];

        *rows =
            (*rows > FORGOTTEN_ROWS ? *rows * kept : 0) + rate->packet[level];
    }
}

int mlw_rate_plan(Rate *rate, const int16_t *records, Allowance allowance)
{
    /* Each change of the gain costs bits, which short packets feel. */
    int least_change = allowance.frames >= LONG_PACKET_FRAMES ? 1 : 2;

    count_levels(rate, allowance.frames, records);
    rate->try_count = 0;
    rate->elapsed_s += allowance.added_s;
    rate->unplanned_s += allowance.frames * rate->frame_s;

    if (rate->bytes_per_s)
        set_limits(rate, allowance);
    if (!rate->loudest)
        return rate->gain == NO_GAIN ? 0 : rate->gain;

    int gain = rate->bytes_per_s ? gain_for_rate(rate) : gain_for_quality(rate);

    if (rate->gain == NO_GAIN || abs(gain - rate->gain) >= least_change)
        rate->gain = gain;
    return rate->gain;
}

static bool was_tried(const Rate *rate, int gain)
{
    bool found = false;

    for (int i = 0; i < rate->try_count; i++)
        found |= rate->tries[i].gain == gain;
    return found;
}

/* Interpolate if tries lie on both sides of the aim, since a steady sound's
 * cost rises more steeply than the curve. */
static int between_tries(const Rate *rate, double aim_bytes)
{
    const Try *under = NULL;
    const Try *over = NULL;

    for (const Try *one = rate->tries; one < rate->tries + rate->try_count;
         one++) {
        if (one->bytes <= aim_bytes && (!under || one->gain > under->gain))
            under = one;
        if (one->bytes > aim_bytes && (!over || one->gain < over->gain))
            over = one;
    }
    if (!under || !over)
        return NO_GAIN;

    double part = log((1 + aim_bytes) / (1 + under->bytes)) /
                  log((1.0 + over->bytes) / (1 + under->bytes));
    int gain = under->gain + (int)rint((over->gain - under->gain) * part);

    return larger(under->gain,
                  smaller(larger(gain, under->gain + 1), over->gain - 1));
}

int mlw_rate_scale(const Rate *rate, int gain, int bytes, double aim_bytes)
{
    return solve(rate, rate->packet,
                 typical_bytes(rate, rate->packet, gain) * aim_bytes /
                     larger(bytes, 1));
}

int mlw_rate_revise(Rate *rate, int bytes)
{
    if (!rate->bytes_per_s || !rate->loudest || rate->try_count == MAX_TRIES ||
        was_tried(rate, rate->gain))
        return NO_GAIN;

    bool over = bytes > rate->most_bytes;
    bool misses = fabs(bytes - rate->budget_bytes) >
                  BLIND_MISS_SHARE * fabs(rate->budget_bytes);
    double aim_bytes;

    rate->tries[rate->try_count++] = (Try){rate->gain, bytes};
    if (rate->blind && misses && rate->try_count < BLIND_TRIES)
        aim_bytes =
            inside_limits(rate, rate->budget_bytes * (1 - rate->silent_share));
    else if ((over || bytes < rate->least_bytes) && rate->try_count < MAX_TRIES)
        aim_bytes = inside_limits(rate, bytes);
    else
        return NO_GAIN;

    int gain = between_tries(rate, aim_bytes);

    if (gain == NO_GAIN)
        gain = mlw_rate_scale(rate, rate->gain, bytes, aim_bytes);
    if (over)
        gain = smaller(gain, rate->gain - 1);
    gain =
        larger(gain, smaller(rate->gain, -QUALITY_PER_LEVEL * rate->loudest));

    if (gain == rate->gain || (was_tried(rate, gain) && !over))
        return NO_GAIN;
    rate->gain = gain;
    return gain;
}

void mlw_rate_spend(Rate *rate, int bytes)
{
    if (!rate->bytes_per_s)
        return;

    double balance = rate->reservoir_bytes + rate->budget_bytes - bytes;

    rate->reservoir_bytes =
        fmin(fmax(balance, -rate->slack_bytes), rate->slack_bytes);
    if (!rate->loudest)
        return;

    double decay = rate->blind ? 0 : exp(-rate->packet_s / COST_MEMORY_S);

    rate->blind = false;
    rate->spent_bytes = rate->spent_bytes * decay + bytes;
    rate->expected_bytes = rate->expected_bytes * decay +
                           typical_bytes(rate, rate->packet, rate->gain);
}
