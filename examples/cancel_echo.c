/* Removes the echo from a recorded call, 10 ms at a time, as an audio callback would.

     cancel_echo far.raw mic.raw cleaned.raw

   The files hold mono 32-bit floats at 16 kHz, as `sox far.wav -r 16k -c 1 -t f32 far.raw` writes
   them. */
#include <antiphase/echo_canceller.h>
#include <stdio.h>

enum { kBuffer = 160 };

int main(int argc, char** argv) {
  if (argc != 4) {
    fputs("Usage: cancel_echo FAR.raw MIC.raw CLEANED.raw\n", stderr);
    return 2;
  }
  FILE* files[3];
  for (int i = 0; i < 3; ++i) {
    files[i] = fopen(argv[i + 1], i < 2 ? "rb" : "wb");
    if (files[i] == NULL) {
      perror(argv[i + 1]);
      return 2;
    }
  }

  char message[200];
  const antiphase_echo_options options = antiphase_echo_default_options();
  antiphase_echo* canceller = antiphase_echo_create(&options, message, sizeof message);
  if (canceller == NULL) {
    fprintf(stderr, "%s\n", message);
    return 2;
  }

  float mic[kBuffer];
  for (size_t frames; (frames = fread(mic, sizeof(float), kBuffer, files[1])) > 0;) {
    /* A far end that ends first counts as silent. */
    float far_end[kBuffer] = {0};
    if (fread(far_end, sizeof(float), frames, files[0]) < frames && ferror(files[0])) break;
    /* This is all that the callback does. */
    antiphase_echo_process(canceller, far_end, mic, mic, NULL, frames);
    fwrite(mic, sizeof(float), frames, files[2]);
  }

  if (antiphase_echo_delay_ms(canceller) < 0) {
    puts("No echo was found.");
  } else {
    printf("The echo comes after %.1f ms, drifts by %.0f ppm, and is %.1f dB down.\n",
           antiphase_echo_delay_ms(canceller), antiphase_echo_drift_ppm(canceller),
           antiphase_echo_erle_db(canceller));
  }
  antiphase_echo_destroy(canceller);
  int failed = 0;
  for (int i = 0; i < 3; ++i) {
    failed |= ferror(files[i]);
    failed |= fclose(files[i]);
  }
  if (failed) fputs("A file could not be read or written.\n", stderr);
  return failed ? 2 : 0;
}
