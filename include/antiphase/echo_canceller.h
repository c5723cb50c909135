/* The echo canceller of echo_canceller.hpp for C99, and for any language that can call C. That
   header says what each option and function means. */
#ifndef ANTIPHASE_ECHO_CANCELLER_H
#define ANTIPHASE_ECHO_CANCELLER_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using): C has only typedef. */
typedef struct antiphase_echo antiphase_echo;

typedef struct antiphase_echo_options {
  double rate;
  int loudspeakers;
  int microphones;
  double latency_ms;
  double tail_ms;
  double longest_delay_ms;
  double suppression;
  int covariance_frames;
} antiphase_echo_options;
/* NOLINTEND(modernize-use-using) */

/* One loudspeaker and one microphone at 16 kHz. */
antiphase_echo_options antiphase_echo_default_options(void);

/* Returns NULL if an option is out of range or memory is short. The reason is then written to
   `message`, which holds `message_size` bytes and may be NULL. */
antiphase_echo* antiphase_echo_create(const antiphase_echo_options* options, char* message,
                                      size_t message_size);
void antiphase_echo_destroy(antiphase_echo* canceller);

/* The functions below neither allocate nor lock. */

/* Cancels `frames` interleaved frames. `linear` may be NULL, and either output may be `mic`. */
void antiphase_echo_process(antiphase_echo* canceller, const float* far_end, const float* mic,
                            float* cleaned, float* linear, size_t frames);

/* The frames by which the outputs lag `mic`. */
size_t antiphase_echo_latency(const antiphase_echo* canceller);
/* Negative while no echo has been found. */
double antiphase_echo_delay_ms(const antiphase_echo* canceller);
double antiphase_echo_drift_ppm(const antiphase_echo* canceller);
double antiphase_echo_erle_db(const antiphase_echo* canceller);

#ifdef __cplusplus
}
#endif

#endif
