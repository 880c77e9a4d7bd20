"""The Wasserstein quaternion GAN, with a critic that is checked against the exact distance."""
