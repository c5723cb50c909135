% Octave wrote text.mat and v7.mat with this script. v73.mat holds the same variables, apart from
% the last four; the Python package hdf5storage wrote it.
fs = 8000;
note = "two\n# name: lines";
plain = [1 2; 4 3; 5 9];
cube = reshape(mod(7 * (1:24), 11), 2, 3, 4);
rig.name = 'bench';
rig.samplingRate = 48000;
rig.left.S = single([0.5; -0.25; 0]);
rig.left.counts = int16([3 -1 2]);
runs = struct('h', {[1 0 2], [3 0 4]}, 'fs', {100, 200});
grid = {[1 0], [2 0]; [3 0], 'text'};
spectrum = [1+2i 3];
steps = 0:0.1:0.3;
unit = eye(2);
gain = 2;
scale = @(x) gain * x;
save -text text.mat
clear scale
save -v7 v7.mat
