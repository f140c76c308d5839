/* Send a second of a tone through raw packets, and lose every tenth.
 *
 *     cc round_trip.c $(pkg-config --cflags --libs melwire) -lm */
#include <math.h>
#include <melwire.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    RATE_HZ = 16000,
    SAMPLES = RATE_HZ / 50
};

int main(void)
{
    mlw_settings settings = {RATE_HZ, .channels = 1, .bitrate_kbps = 16};
    mlw_bytes weights = mlw_bundled_model(NULL), packet, nothing = {0};
    mlw_model *model = NULL;
    mlw_packet_encoder *encoder = NULL;
    mlw_packet_decoder *decoder = NULL;

    size_t size = mlw_model_size(weights);
    int status = mlw_model_setup(&model, weights, malloc(size), size);

    size = mlw_packet_encoder_size(model, &settings);
    if (!status)
        status = mlw_packet_encoder_setup(&encoder, model, &settings, NULL,
                                          malloc(size), size);

    mlw_bytes config = mlw_packet_encoder_config(encoder);
    size = mlw_packet_decoder_size(model, config);
    if (!status)
        status = mlw_packet_decoder_setup(&decoder, model, config, MLW_MAX_PEAK,
                                          NULL, malloc(size), size);

    for (int number = 0; number < 50 && status >= 0; number++) {
        float audio[SAMPLES];

        for (int i = 0; i < SAMPLES; i++)
            audio[i] = 0.3f * sinf(0.2f * (number * SAMPLES + i));

        status = mlw_packet_encode(encoder, audio, SAMPLES, &packet);
        if (status >= 0)
            status = number % 10 == 9
                         ? mlw_packet_conceal(decoder, nothing, audio)
                         : mlw_packet_decode(decoder, packet, audio);
        fwrite(audio, sizeof audio, 1, stdout);
    }

    fprintf(stderr, "%s\n", mlw_status_text(status));
    return status < 0;
}
