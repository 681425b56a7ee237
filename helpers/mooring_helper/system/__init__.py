"""What differs between operating systems. Only this folder and the code for containers know Linux."""
